"""Stages a boss fight in the demo game, and reports on it second by second.

Start the game with `tecs-debug demo`, then run `python examples/boss_fight.py`.
"""

from debugserver import connect_sync

with connect_sync("demo", wait=10) as game:
    game.freeze()
    game.wait(state="game", timeout=0)
    game.set("player", "Weapon.damage", 40)
    game.set("player", "Health.hp", 500)
    boss = game.summon_boss()  # One of the demo's own commands.

    while rows := game.entities(f"id == {boss}", values=["Health"])["entities"]:
        player = game.entity("player")["values"]
        print(f"boss {rows[0]['values']['Health']['hp']:3} hp   player {player['Health']['hp']:3} hp")
        game.step(60)

    print(f"The fight is over, with {game.score()['points']} points.")
    game.unfreeze()
