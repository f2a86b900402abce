from keenlens.cli import main

main()
