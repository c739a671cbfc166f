from review_squad.cli import main

main()
