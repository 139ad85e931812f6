def draw(evaluation):
    pass
