from importlib import import_module

from django.apps import AppConfig


class IndexerConfig(AppConfig):
    name = "indexer"

    def ready(self) -> None:
        import_module("indexer.notifications.outbox")  # its receivers must listen in every process
        import_module("indexer.prelabelling.withholding")
