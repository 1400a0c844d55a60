from debugserver.replay.main import main

main()
