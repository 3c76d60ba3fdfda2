module github.com/embsim/embsim

go 1.26
