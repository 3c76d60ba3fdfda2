package event_test

import (
	"context"
	"fmt"
	"log"

	"github.com/embsim/embsim"
	"github.com/embsim/embsim/event"
)

func Example() {
	image, err := embsim.Load("../firmware/examples/elf/preempt.elf")
	if err != nil {
		log.Fatal(err)
	}
	s, err := embsim.New(image, embsim.Config{})
	if err != nil {
		log.Fatal(err)
	}
	defer s.Close()

	s.Observe(func(e *event.Event) {
		if e.Kind <= event.Wake && e.In.Task != nil {
			fmt.Println(e.Kind, e.Task, "by", e.In.Task)
		}
	})
	if _, err := s.Run(context.Background()); err != nil {
		fmt.Println(err)
	}
	// Output:
	// claim preempt::high by preempt::main
	// spawn preempt::high by preempt::main
	// claim preempt::medium by preempt::main
	// spawn preempt::medium by preempt::main
	// wake preempt::high by preempt::medium
}
