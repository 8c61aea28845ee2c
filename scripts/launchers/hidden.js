// What Task Scheduler runs, through wscript.exe, which opens no window: hidden.js ROOT NODE ARGUMENT...
// This is Windows' own JScript, which knows nothing newer than ES3. It logs before anything that can fail.
var files = new ActiveXObject('Scripting.FileSystemObject');
var root = WScript.Arguments.Item(0);
var node = WScript.Arguments.Item(1);
var state = files.BuildPath(root, '.orchestrator\\state');
var log = state + '\\schedule.log';

function two(number) {
  return number < 10 ? '0' + number : number;
}

function now() {
  var time = new Date();
  var day = [time.getFullYear(), two(time.getMonth() + 1), two(time.getDate())].join('-');
  return day + ' ' + [two(time.getHours()), two(time.getMinutes()), two(time.getSeconds())].join(':');
}

function say(line) {
  try {
    if (!files.FolderExists(state)) files.CreateFolder(state);
    var stream = files.OpenTextFile(log, 8, true);
    stream.WriteLine(line);
    stream.Close();
    // oxlint-disable-next-line no-unused-vars -- JScript needs the binding
  } catch (error) {
    // A viewer that holds the log open must not stop the tick.
  }
}

say('== ' + now() + ' start');
var words = [];
for (var index = 1; index < WScript.Arguments.length; index++) {
  // A backslash before the closing quote would escape it.
  words.push('"' + WScript.Arguments.Item(index).replace(/(\\+)$/, '$1$1') + '"');
}
var code = 127;
if (files.FileExists(node)) code = new ActiveXObject('WScript.Shell').Run(words.join(' '), 0, true);
else say('node is no longer where it was. To mend this: orchestrator schedule install');
say('== ' + now() + ' exit ' + code);
WScript.Quit(code);
