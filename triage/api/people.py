"""A dataset's members and invitations."""

from django.shortcuts import get_object_or_404
from django.urls import path, reverse
from rest_framework import serializers

from triage.api.base import Endpoint, operation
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
    @operation(gives=MemberSerializer(many=True))
    def get(self, dataset_id: int) -> object:
        return self.dataset(Permission.MANAGE).memberships.select_related("user").order_by("user__username")

    @operation(body=MemberSerializer, gives=MemberSerializer)
    def post(self, dataset_id: int) -> object:
        """Add a member, or change one."""
        dataset, body = self.dataset(Permission.MANAGE), self.body()
        return set_member(self.user, dataset, body.pop("user"), **body)


class OneMember(Endpoint):
    @operation(status=204)
    def delete(self, dataset_id: int, username: str) -> None:
        dataset = self.dataset(Permission.MANAGE)
        remove_member(self.user, dataset, get_object_or_404(User, memberships__dataset=dataset, username=username))


class Invitations(Endpoint):
    @operation(body=InvitationSerializer, gives=InvitationSerializer, status=201)
    def post(self, dataset_id: int) -> object:
        """A one-time link that creates an account in this dataset's team."""
        dataset, role = self.dataset(Permission.MANAGE), self.body()["role"]
        link = self.request.build_absolute_uri(reverse("join", args=[invite(self.user, role, dataset)]))
        return {"role": role, "link": link}


urlpatterns = [
    path("datasets/<int:dataset_id>/members/", Members.as_view(), name="api-members"),
    path("datasets/<int:dataset_id>/members/<str:username>/", OneMember.as_view(), name="api-member"),
    path("datasets/<int:dataset_id>/invitations/", Invitations.as_view(), name="api-invitations"),
]
