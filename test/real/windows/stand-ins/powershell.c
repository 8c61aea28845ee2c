// Stands in for Windows PowerShell, which Wine lacks. It knows two scripts by a word in them, and runs neither: it lists
// Wine's real processes in the columns of src/os/process/table.ts, or it waits, as the script of stay-awake.ts does.
#include <stdio.h>
#include <windows.h>
#include <winternl.h>

int wmain(int argc, wchar_t **argv) {
  const wchar_t *script = argv[argc - 1];
  if (wcsstr(script, L"SetThreadExecutionState")) Sleep(INFINITE);
  if (!wcsstr(script, L"Win32_Process")) return 2;

  const wchar_t *filter = wcsstr(script, L"ProcessId=");
  static BYTE table[1 << 22];
  if (NtQuerySystemInformation(SystemProcessInformation, table, sizeof table, NULL) != 0) return 1;
  for (BYTE *at = table;;) {
    SYSTEM_PROCESS_INFORMATION *entry = (SYSTEM_PROCESS_INFORMATION *)at;
    ULONG pid = HandleToUlong(entry->UniqueProcessId);
    if (!filter || pid == wcstoul(filter + wcslen(L"ProcessId="), NULL, 10))
      printf("%lu %lu %lld %lld 0\n", pid, HandleToUlong(entry->InheritedFromUniqueProcessId), entry->CreateTime.QuadPart,
             entry->UserTime.QuadPart + entry->KernelTime.QuadPart);
    if (entry->NextEntryOffset == 0) return 0;
    at += entry->NextEntryOffset;
  }
}
