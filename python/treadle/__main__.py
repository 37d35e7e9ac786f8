from treadle._cli import main

main()
