def scaled(clip, factor):
    return {"size": 10 * factor}
