// Stands in for the sh.exe of Git for Windows. Git reaches a remote that is a folder with
// `sh -c "git-upload-pack '<folder>'"`, so this runs one program, whose words may be in single quotes.
#include <windows.h>

int wmain(int argc, wchar_t **argv) {
  if (argc < 3 || lstrcmpW(argv[1], L"-c") != 0) return 2;
  static wchar_t line[32768];
  wchar_t *end = line;
  BOOL quoted = FALSE;
  for (const wchar_t *at = argv[2]; *at; at++) {
    if (*at == L'\'') {
      quoted = !quoted;
      *end++ = L'"';
    } else {
      if (*at == L'\\' && !quoted && at[1]) at++;
      *end++ = *at;
    }
  }

  STARTUPINFOW start = {
      .cb = sizeof start,
      .dwFlags = STARTF_USESTDHANDLES,
      .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
      .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
      .hStdError = GetStdHandle(STD_ERROR_HANDLE),
  };
  PROCESS_INFORMATION child;
  if (!CreateProcessW(NULL, line, NULL, NULL, TRUE, 0, NULL, NULL, &start, &child)) return 127;
  DWORD code = 1;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &code);
  return code;
}
