module postmq/bench

go 1.26.8
