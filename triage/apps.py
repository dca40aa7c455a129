from importlib import import_module

from django.apps import AppConfig


class TriageConfig(AppConfig):
    name = "triage"

    def ready(self) -> None:
        import_module("triage.domain.upkeep.accounts.sign_in_events")
        import_module("triage.web.templating").bind_records_in_templates()
