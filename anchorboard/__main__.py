from anchorboard.cli import main

main()
