from django.conf import settings
from django.urls import path

from jobyard.console.pages.accounts import admin_site, groups, signing_in, tokens, two_step, users

# Names that start with account_ or mfa_ are those that allauth looks for.
urlpatterns = [
    path("sign-in/", signing_in.SignIn.as_view(), name="account_login"),
    path("sign-in/code/", two_step.enter_code, name="mfa_authenticate"),
    path("sign-out/", signing_in.SignOut.as_view(), name="account_logout"),
    path("profile/", tokens.profile, name="profile"),
    path("profile/confirm/", signing_in.ConfirmPassword.as_view(), name="account_reauthenticate"),
    path("profile/password/", signing_in.ChangePassword.as_view(), name="account_change_password"),
    path("profile/two-step/on/", two_step.TurnOn.as_view(), name="mfa_activate_totp"),
    path("profile/two-step/off/", two_step.TurnOff.as_view(), name="mfa_deactivate_totp"),
    path("profile/recovery-codes/", two_step.RecoveryCodes.as_view(), name="mfa_view_recovery_codes"),
    path("profile/recovery-codes/new/", two_step.RenewRecoveryCodes.as_view(), name="recovery_codes_new"),
    path("tokens/", tokens.own_tokens, name="tokens"),
    path("tokens/new/", tokens.create, name="token_new"),
    path("tokens/<int:token_id>/revoke/", tokens.revoke, name="token_revoke"),
    path("users/", users.user_list, name="users"),
    path("users/new/", users.add, name="user_new"),
    path("users/<int:user_id>/", users.user_page, name="user"),
    path("users/<int:user_id>/rename/", users.rename, name="user_rename"),
    path("users/<int:user_id>/password/", users.set_password, name="user_password"),
    path("users/<int:user_id>/reset-two-step/", users.reset_totp, name="user_reset_totp"),
    path("users/<int:user_id>/groups/", users.set_groups, name="user_groups"),
    path("users/<int:user_id>/promote/", users.promote, name="user_promote"),
    path("users/<int:user_id>/demote/", users.demote, name="user_demote"),
    path("users/<int:user_id>/deactivate/", users.deactivate, name="user_deactivate"),
    path("users/<int:user_id>/reactivate/", users.reactivate, name="user_reactivate"),
    path("users/<int:user_id>/delete/", users.delete, name="user_delete"),
    path("users/<int:user_id>/tokens/new/", tokens.create, name="user_token_new"),
    path("groups/", groups.group_list, name="groups"),
    path("groups/new/", groups.add, name="group_new"),
    path("groups/<int:group_id>/", groups.group_page, name="group"),
    path("groups/<int:group_id>/rename/", groups.rename, name="group_rename"),
    path("groups/<int:group_id>/delete/", groups.delete, name="group_delete"),
    path("groups/<int:group_id>/members/new/", groups.add_member, name="group_member_new"),
    path("groups/<int:group_id>/members/<int:user_id>/remove/", groups.remove_member, name="group_leave"),
    path("admin/", admin_site.site.urls),
]

if settings.OIDC:
    from jobyard.console.pages.accounts import oidc

    urlpatterns += [
        path("sign-in/oidc/", oidc.start, name="oidc_start"),
        path("sign-in/oidc/callback/", oidc.callback, name="oidc_callback"),
    ]
