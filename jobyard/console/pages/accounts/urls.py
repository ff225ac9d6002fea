from allauth.account import views as allauth
from django.urls import path
from django.views.generic import RedirectView

_home = RedirectView.as_view(url="/")

urlpatterns = [
    path("sign-in/", allauth.LoginView.as_view(template_name="accounts/sign_in.html"), name="account_login"),
    path("sign-out/", allauth.LogoutView.as_view(), name="account_logout"),
    path("profile/", _home, name="profile"),
    path("tokens/", _home, name="tokens"),
    path("users/", _home, name="users"),
    path("users/<int:user_id>/", _home, name="user"),
    path("groups/", _home, name="groups"),
]
