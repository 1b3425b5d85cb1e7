from empbot.cli import main

main()
