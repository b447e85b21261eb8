//go:build unix

package coretest_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"postmq/core/coretest"
)

func TestNothingOutlivesACrashedTestBinary(t *testing.T) {
	const crash = "POSTMQ_TEST_CRASH"
	if os.Getenv(crash) != "" {
		coretest.Database(t)
		fmt.Println(filepath.Dir(coretest.DataDir(t)))
		os.Exit(3)
	}
	t.Parallel()

	binary := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	binary.Env = append(os.Environ(), crash+"=1")
	output, err := binary.Output()
	root := strings.TrimSpace(string(output))
	if binary.ProcessState.ExitCode() != 3 || !filepath.IsAbs(root) {
		t.Fatalf("%v: %s", err, output)
	}
	if _, err := os.Stat(root); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s is still there: %v", root, err)
	}
}
