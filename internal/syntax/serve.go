package syntax

import (
	"bufio"
	"os"

	"assay/internal/confine"
)

// ServeIfChild parses for a parent process and never returns, if this process was started
// for that. Call it first in main, and in a TestMain whose tests use a [Parser].
func ServeIfChild() {
	if len(os.Args) != 2 || os.Args[1] != childFlag {
		return
	}
	// Reading apart from parsing notices the parent's death even while C is stuck.
	requests := make(chan content)
	confined := confineChild()
	go func() {
		for {
			file, err := readRequest(os.Stdin)
			if err != nil {
				os.Exit(0)
			}
			requests <- file
		}
	}()

	answers := bufio.NewWriter(os.Stdout)
	// The parent ends a child that has refused.
	refuse := func(why refusal) {
		_ = writeRefusal(os.Stdout, why)
		select {}
	}
	for file := range requests {
		if confined != nil {
			refuse(notConfined)
		}
		names, nodes := parseHere(file, refuse)
		if writeTree(answers, names, nodes) != nil {
			os.Exit(1)
		}
	}
}

// maxGrowth backs up maxAllocated, which neither Go nor a grammar's scanner counts against.
const maxGrowth = 2 * maxAllocated

func confineChild() error {
	if err := closeInherited(openFiles); err != nil {
		return err
	}
	return confine.Self(maxGrowth)
}
