// A manifest can only name a program inside the extension, and tecs-replay is in the game's environment.
const vscode = require("vscode");

exports.activate = (context) => {
  const createDebugAdapterDescriptor = ({ configuration }) =>
    new vscode.DebugAdapterExecutable(configuration.command ?? "tecs-replay", ["--dap"]);
  context.subscriptions.push(vscode.debug.registerDebugAdapterDescriptorFactory("tecs", { createDebugAdapterDescriptor }));
};
