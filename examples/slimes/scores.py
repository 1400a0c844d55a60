import json
import os

FILE = "slimes-highscore.json"

score = 0
best = 0
if os.path.exists(FILE):
    with open(FILE) as file:
        best = json.load(file)["best"]


def save():
    global best
    if score > best:
        best = score
        with open(FILE, "w") as file:
            json.dump({"best": best}, file)


def finish(world):
    save()
