"""What a run would spend and how large its errors would be, before there is any data."""
