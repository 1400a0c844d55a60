"""`python -m debugserver.play` is `tecs-play`."""

from debugserver.cli.play import main

if __name__ == "__main__":
    main()
