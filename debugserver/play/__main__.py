from debugserver.play import main

main()
