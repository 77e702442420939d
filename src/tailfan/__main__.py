from tailfan.cli import main

main()
