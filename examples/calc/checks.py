import openpyxl


def has_formula(file, expected):
    """Whether a cell holds a formula with the expected value."""
    if file is None:
        return False
    content = openpyxl.load_workbook(file).active[expected["cell"]].value
    value = openpyxl.load_workbook(file, data_only=True).active[expected["cell"]].value
    print(f"{expected['cell']} holds {content!r}, and its value is {value!r}.")
    return str(content).startswith("=") and value == expected["value"]
