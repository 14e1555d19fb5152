"""The classes that explorers extend: `Explorer`, `Editor`, `ClipExplorer` and `RunExplorer`."""
