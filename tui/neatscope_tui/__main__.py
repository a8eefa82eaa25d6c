from neatscope_tui.cli import main

main()
