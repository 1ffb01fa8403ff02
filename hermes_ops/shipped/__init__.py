"""The repository's top-level data folders, linked here so that the wheel carries them."""

from pathlib import Path

TEMPLATES = Path(__file__).parent / "templates"
INVENTORIES = Path(__file__).parent / "inventories"
PLAYBOOKS = Path(__file__).parent / "playbooks"
