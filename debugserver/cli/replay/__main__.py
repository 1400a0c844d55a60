from debugserver.cli.replay import main

main()
