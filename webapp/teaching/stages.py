"""The stages that the vision library reports. It cannot mark them for translation itself, having no Django."""

from django.utils.translation import gettext_noop

STAGES = (
    gettext_noop("Aligning passes"),
    gettext_noop("Choosing patches to remember"),
    gettext_noop("Comparing"),
    gettext_noop("Finding heads"),
    gettext_noop("Fixing the range of scores"),
    gettext_noop("Learning arcs"),
    gettext_noop("Learning changes"),
    gettext_noop("Learning heads and arcs"),
    gettext_noop("Learning parts"),
    gettext_noop("Learning the covers"),
    gettext_noop("Learning the fasteners"),
    gettext_noop("Learning the head"),
    gettext_noop("Learning the outlines"),
    gettext_noop("Learning the states"),
    gettext_noop("Learning to compare"),
    gettext_noop("Learning to find them"),
    gettext_noop("Learning to name changes"),
    gettext_noop("Learning to redraw"),
    gettext_noop("Learning what objects look like"),
    gettext_noop("Looking at heads"),
    gettext_noop("Looking at parts"),
    gettext_noop("Looking at pictures"),
    gettext_noop("Pasting practice objects"),
    gettext_noop("Reading frames"),
    gettext_noop("Reading pictures"),
    gettext_noop("Setting the threshold"),
    gettext_noop("Studying the frames"),
    gettext_noop("Studying the pictures"),
)
