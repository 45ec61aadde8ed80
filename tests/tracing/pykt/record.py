"""Records tiny pyKT checkpoints with pyKT's own predictions: `python -m tests.tracing.pykt.record`."""

from pathlib import Path

import torch

from benchmarks.ktcf.peer import predict, pykt

if __name__ == "__main__":
    torch.manual_seed(0)
    models = {
        "dkt": pykt("dkt").DKT(6, 8),
        "dkvmn": pykt("dkvmn").DKVMN(6, 8, 4),
        "sakt1": pykt("sakt").SAKT(6, 20, 8, 2, 0.1, num_en=1),
        "sakt2": pykt("sakt").SAKT(6, 20, 8, 2, 0.1, num_en=2),
    }
    recorded = {"concepts": torch.randint(6, (3, 20)), "responses": torch.randint(2, (3, 20))}
    for name, model in models.items():
        for weights in model.parameters():
            weights.data += 0.3 * torch.randn_like(weights)  # or the biases and norms would test nothing
        torch.save(model.state_dict(), Path(__file__).with_name(f"{name}.ckpt"))
        recorded[name] = predict(model.eval(), recorded["concepts"], recorded["responses"])
    torch.save(recorded, Path(__file__).with_name("predictions.pt"))
