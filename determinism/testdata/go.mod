module game.test

go 1.26
