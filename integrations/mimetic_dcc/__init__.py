"""Mimetic's scripts for Blender and Maya. This folder is also the Blender add-on."""

bl_info = {
    "name": "Mimetic",
    "description": "Imports facial curves, saves matched poses, and shows a live face",
    "blender": (3, 4, 0),
    "location": "File > Import, File > Export",
    "category": "Import-Export",
}


def register() -> None:
    # Imported here, since Maya loads this file too.
    from .blender import menus

    menus.register()


def unregister() -> None:
    from .blender import menus

    menus.unregister()
