from unieval.cli import main

main()
