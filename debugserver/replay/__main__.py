from debugserver.replay import main

main()
