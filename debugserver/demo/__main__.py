from debugserver.demo.main import main

main()
