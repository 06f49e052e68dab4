"""The parts that every template's sheets are made of."""
