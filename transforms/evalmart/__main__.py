from evalmart.cli import program

program()
