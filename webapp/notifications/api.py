from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from webapp.accounts.access import user_of
from webapp.accounts.models import Role
from webapp.notifications import channels
from webapp.notifications.models import Channel, Message


class ChannelSerializer(serializers.ModelSerializer):
    class Meta:
        model = Channel
        fields = ["id", "medium", "address", "secret", "critical", "overdue", "active"]
        read_only_fields = ["medium", "active"]


class MessageSerializer(serializers.ModelSerializer):
    class Meta:
        model = Message
        fields = ["id", "channel", "key", "event", "content", "progress", "attempts", "error", "created_at"]


class Channels(mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    queryset = Channel.objects.all()
    serializer_class = ChannelSerializer
    read_role = Role.SUPERVISOR

    def perform_create(self, serializer: serializers.BaseSerializer) -> None:
        serializer.instance = channels.add_channel(user_of(self.request), **serializer.validated_data)

    def perform_destroy(self, instance: Channel) -> None:
        channels.remove_channel(instance, user_of(self.request))

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def pause(self, request: Request, pk: str) -> Response:
        return self._switched(active=False)

    @extend_schema(request=None)
    @action(["post"], detail=True)
    def resume(self, request: Request, pk: str) -> Response:
        return self._switched(active=True)

    def _switched(self, *, active: bool) -> Response:
        channels.set_active(channel := self.get_object(), active, user_of(self.request))
        return Response(ChannelSerializer(channel).data)

    @extend_schema(request=None, responses={202: MessageSerializer})
    @action(["post"], detail=True)
    def test(self, request: Request, pk: str) -> Response:
        return Response(MessageSerializer(channels.send_test(self.get_object())).data, status=202)


class Messages(viewsets.ReadOnlyModelViewSet):
    queryset = Message.objects.all()
    serializer_class = MessageSerializer
    filterset_fields = ["channel", "progress"]
    read_role = Role.SUPERVISOR


router = SimpleRouter()
router.register("notification-channels", Channels)
router.register("notifications", Messages)
urlpatterns = router.urls
