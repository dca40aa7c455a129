from triage.web.accounts import audit, own, people, sign_in

urlpatterns = [*sign_in.urlpatterns, *own.urlpatterns, *people.urlpatterns, *audit.urlpatterns]
