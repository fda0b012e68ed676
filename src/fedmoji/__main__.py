from fedmoji.main import main

main()
