"""What the sweep does for notifications."""

from webapp.notifications.collecting import collect
from webapp.notifications.reopenings import tell_signers
from webapp.notifications.sending import forget_old, send_due

DUTIES = {collect: 15, tell_signers: 15, send_due: 3, forget_old: 3600}
