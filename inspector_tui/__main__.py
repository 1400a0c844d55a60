from inspector_tui.cli import main

main()
