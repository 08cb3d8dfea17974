from waggle.cli import main

main()
