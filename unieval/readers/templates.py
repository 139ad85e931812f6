"""Small examples of the table formats, to download and fill in."""

TEMPLATES = {
    "classification_truth.csv": "image,label\n001.jpg,cat\n002.jpg,dog\n003.jpg,bird\n",
    "classification_predictions.csv": (
        "image,prediction,score\n001.jpg,cat,0.9\n002.jpg,cat,0.6\n003.jpg,bird,0.7\n"
    ),
    "classification_scores.csv": (
        "image,cat,dog,bird\n001.jpg,0.9,0.07,0.03\n002.jpg,0.6,0.3,0.1\n003.jpg,0.2,0.1,0.7\n"
    ),
    "boxes_truth.csv": (
        "image,label,xmin,ymin,xmax,ymax,image_width,image_height\n"
        "001.jpg,cat,48,40,320,400,640,480\n"
        "001.jpg,dog,350,120,600,420,640,480\n"
        "002.jpg,bird,200,100,280,170,640,480\n"
        "003.jpg,,,,,,640,480\n"
    ),
    "boxes_predictions.csv": (
        "image,label,score,xmin,ymin,xmax,ymax\n"
        "001.jpg,cat,0.92,50,44,316,396\n"
        "001.jpg,cat,0.41,344,126,590,418\n"
        "002.jpg,bird,0.77,204,98,282,168\n"
    ),
    "metadata.csv": "image,weather,brightness\n001.jpg,sunny,0.8\n002.jpg,rain,0.4\n003.jpg,night,0.1\n",
    "hierarchy.csv": "path\nanimal/mammal/cat\nanimal/mammal/dog\nanimal/bird\n",
}
