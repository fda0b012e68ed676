def contents(folder):
    """Every file below it, hidden ones too."""
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def mine(path):
    """A file of the user's own."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("mine")
    return path


def is_mine(path):
    return path.read_text() == "mine"
