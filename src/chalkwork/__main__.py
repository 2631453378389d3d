from chalkwork.cli.app import main

main()
