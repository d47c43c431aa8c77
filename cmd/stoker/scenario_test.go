package main_test

import (
	"testing"

	"stoker/agent/apptest/scenario"
	"stoker/lsp/lsptest"
)

func TestScenarios(t *testing.T) {
	scenario.Run(t, "testdata", scenario.OneShot(), scenario.REPL(), lsptest.Front())
}
