"""A dataset's members and invitations."""

from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, status
from rest_framework.request import Request
from rest_framework.response import Response

from triage.api.base import Endpoint
from triage.domain.core.permissions import Permission
from triage.domain.upkeep.accounts.invitations import invite
from triage.domain.upkeep.accounts.members import remove_member, set_member
from triage.models import MemberRole, Membership, User


class MemberSerializer(serializers.ModelSerializer):
    user = serializers.SlugRelatedField("username", queryset=User.objects.filter(is_active=True))
    weekday_capacity = serializers.ListField(child=serializers.IntegerField(allow_null=True), required=False)
    days_off = serializers.ListField(child=serializers.CharField(), required=False)

    class Meta:
        model = Membership
        fields = ["user", "role", "may_reveal", "capacity", "weekday_capacity", "days_off"]


class InvitationSerializer(serializers.Serializer):
    role = serializers.ChoiceField(MemberRole.choices)
    link = serializers.URLField(read_only=True)


class Members(Endpoint):
    @extend_schema(responses=MemberSerializer(many=True))
    def get(self, request: Request, dataset_id: int) -> Response:
        members = self.dataset(Permission.MANAGE).memberships.select_related("user").order_by("user__username")
        return Response(MemberSerializer(members, many=True).data)

    @extend_schema(request=MemberSerializer, responses=MemberSerializer)
    def post(self, request: Request, dataset_id: int) -> Response:
        """Add a member, or change one."""
        dataset, body = self.dataset(Permission.MANAGE), self.body(MemberSerializer)
        return Response(MemberSerializer(set_member(self.user, dataset, body.pop("user"), **body)).data)


class OneMember(Endpoint):
    @extend_schema(responses={204: None})
    def delete(self, request: Request, dataset_id: int, username: str) -> Response:
        dataset = self.dataset(Permission.MANAGE)
        remove_member(self.user, dataset, get_object_or_404(User, memberships__dataset=dataset, username=username))
        return Response(status=status.HTTP_204_NO_CONTENT)


class Invitations(Endpoint):
    @extend_schema(request=InvitationSerializer, responses={201: InvitationSerializer})
    def post(self, request: Request, dataset_id: int) -> Response:
        """A one-time link that creates an account in this dataset's team."""
        dataset, role = self.dataset(Permission.MANAGE), self.body(InvitationSerializer)["role"]
        link = request.build_absolute_uri(reverse("join", args=[invite(self.user, role, dataset)]))
        return Response({"role": role, "link": link}, status.HTTP_201_CREATED)


urlpatterns = [
    path("datasets/<int:dataset_id>/members/", Members.as_view(), name="api-members"),
    path("datasets/<int:dataset_id>/members/<str:username>/", OneMember.as_view(), name="api-member"),
    path("datasets/<int:dataset_id>/invitations/", Invitations.as_view(), name="api-invitations"),
]
