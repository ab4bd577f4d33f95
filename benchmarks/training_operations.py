"""The floating-point operations that count as useful when a grammar is trained."""


def count_training_operations(sequences, config):
    """Count the dense layers at real positions, and the output layer where there is a target."""
    token_count = sum(map(len, sequences))
    # A closer is read twice, and a sentence's last action is not read.
    closer_count = sum(int((ids[:-1] >= config.first_closer).sum()) for ids in sequences)
    dense = config.layers * config.width * (4 * config.width + 2 * config.feedforward)
    output = config.width * config.actions
    return 6 * ((token_count + closer_count) * dense + token_count * output)
