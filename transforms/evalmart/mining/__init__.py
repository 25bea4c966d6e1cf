"""Algorithms that turn real traffic into candidate samples. Nothing here touches a workspace."""
